import type { Log } from 'nest-cloud-kubernetes/core/internal';

type Verdict = 'ok' | 'note' | 'warn' | 'FAIL';

/** What `doctor` has found. It is also the log of the modules that it runs, whose warnings are findings too. */
export class Report implements Log {
  readonly #lines: string[] = [];
  readonly #said = new Set<string>();
  readonly #counts: Record<Verdict, number> = { ok: 0, note: 0, warn: 0, FAIL: 0 };

  get hasFailed(): boolean {
    return this.#counts.FAIL > 0;
  }

  get text(): string {
    return `${this.#lines.join('\n').trimStart()}\n\nFailures: ${this.#counts.FAIL}. Warnings: ${this.#counts.warn}.\n`;
  }

  section(title: string): void {
    this.#lines.push('', title);
  }

  add(verdict: Verdict, message: string): void {
    if (this.#said.has(message)) return;
    this.#said.add(message);
    this.#counts[verdict]++;
    this.#lines.push(`  ${verdict.padEnd(4)}  ${message.replaceAll('\n', '\n        ')}`);
  }

  log(): void {}

  warn(message: string): void {
    this.add('warn', message);
  }

  error(message: string): void {
    this.add('FAIL', message);
  }
}
