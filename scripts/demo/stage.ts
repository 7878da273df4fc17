import type { EmbeddedApiServer, InstanceHandle } from 'nest-cloud-kubernetes/testing';
import { freePort, SampleProcess } from './sample-process.js';

export interface Provider {
  readonly process: SampleProcess;
  readonly pod: InstanceHandle;
}

/** What the demo runs on: the embedded API server, and the samples as processes that it knows as pods. */
export class Stage {
  readonly providers: Provider[] = [];
  consumerUrl = '';
  managementUrl = '';
  readonly #processes: SampleProcess[] = [];

  constructor(readonly api: EmbeddedApiServer) {}

  setGreeting(text: string): void {
    this.api.setConfigMap('provider', { 'greeting.text': text });
  }

  async startProvider(): Promise<void> {
    const process = this.#run('provider');
    const port = Number(new URL(await process.listening).port);
    this.providers.push({ process, pod: this.api.addInstance('provider', { port, podName: process.name }) });
  }

  async startConsumer(): Promise<void> {
    const port = await freePort();
    this.api.setConfigMap('consumer', {});
    const management = { MANAGEMENT_SERVER_PORT: String(port), MANAGEMENT_SERVER_ADDRESS: '127.0.0.1' };
    this.consumerUrl = await this.#run('consumer', management).listening;
    this.managementUrl = `http://127.0.0.1:${port}`;
    this.api.addInstance('consumer', { port: Number(new URL(this.consumerUrl).port) });
  }

  async close(): Promise<void> {
    await Promise.all(this.#processes.map((process) => process.stop()));
    await this.api.close();
  }

  #run(app: string, env?: Record<string, string>): SampleProcess {
    // Under the default profile the consumer would use its fixed address for the provider.
    const process = new SampleProcess(app, { ...this.api.env, NEST_PROFILES_ACTIVE: 'demo', ...env });
    this.#processes.push(process);
    return process;
  }
}
