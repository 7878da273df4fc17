import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { eventually } from '../../support/eventually.js';
import { freePort } from '../../support/free-port.js';
import { describeUnless, findProgram } from '../../support/programs.js';

/** A broker of the test's own, with its data in a folder that goes when it stops. */
export class Broker {
  port = 0;
  readonly #stops: (() => unknown)[] = [];
  #folder = '';
  #output = '';

  constructor(
    readonly kind: keyof typeof LAUNCHERS,
    readonly host = '127.0.0.1',
  ) {}

  async start() {
    this.port = await freePort();
    this.#folder = mkdtempSync(join(tmpdir(), 'nest-cloud-broker-'));
    this.#stops.push(() => rmSync(this.#folder, { recursive: true, force: true }));
    await LAUNCHERS[this.kind].launch(this);
    await eventually(async () => {
      const socket = connect(this.port, this.host);
      await once(socket, 'connect').catch(() => Promise.reject(new Error(`${this.kind} is not up:\n${this.#output}`)));
      socket.destroy();
    }, 100_000);
    return this;
  }

  async stop() {
    while (this.#stops.length > 0) await this.#stops.pop()!();
  }

  /** The path of a file in its folder, which is written if there are lines. */
  file(name: string, ...lines: string[]) {
    if (lines.length > 0) writeFileSync(join(this.#folder, name), `${lines.join('\n')}\n`);
    return join(this.#folder, name);
  }

  /** In a process group of its own, since RabbitMQ's script leaves the work to its children. */
  run(program: string, args: string[], env = {}, user: { uid?: number; gid?: number } = {}) {
    const child = spawn(program, args, { cwd: this.#folder, env: { ...process.env, ...env }, detached: true, ...user });
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (this.#output = (this.#output + text).slice(-4000)));
    const exited = once(child, 'exit');
    this.#stops.push(() => child.exitCode === null && process.kill(-child.pid!, 'SIGKILL') && exited);
  }
}

const LAUNCHERS = {
  RabbitMQ: { program: 'rabbitmq-server', launch: launchRabbitMq },
  Kafka: { program: 'mvn', launch: launchKafka },
  PostgreSQL: { program: 'postgres', launch: launchPostgres },
  NATS: {
    program: 'nats-server',
    launch: (broker: Broker) => broker.run('nats-server', ['--addr', broker.host, '--port', `${broker.port}`]),
  },
  Redis: {
    program: 'redis-server',
    launch: (broker: Broker) =>
      broker.run('redis-server', [
        broker.file('redis.conf', `bind ${broker.host}`, `port ${broker.port}`, 'protected-mode no', 'save ""'),
      ]),
  },
  MQTT: {
    program: 'mosquitto',
    launch: (broker: Broker) =>
      broker.run('mosquitto', [
        '-c',
        broker.file(
          'mosquitto.conf',
          `listener ${broker.port} ${broker.host}`,
          'allow_anonymous true',
          'upgrade_outgoing_qos true',
        ),
      ]),
  },
};

/** The program that a kind of broker needs, if the machine lacks it. */
export function lackingFor(kind: Broker['kind']) {
  const { program } = LAUNCHERS[kind];
  return !findProgram(program) && `${program} on the PATH`;
}

/** Tests that share one broker. */
export function describeBroker(kind: Broker['kind'], title: string, body: (broker: Broker) => void) {
  describeUnless(lackingFor(kind), title, () => {
    const broker = new Broker(kind);
    beforeAll(() => broker.start(), 600_000);
    afterAll(() => broker.stop());
    body(broker);
  });
}

async function launchRabbitMq(broker: Broker) {
  // Erlang would otherwise use the machine's port mapper, or leave one behind.
  const epmdPort = `${await freePort()}`;
  broker.run('epmd', ['-address', '127.0.0.1', '-port', epmdPort]);
  // What Debian puts on the PATH is a wrapper that changes the user and the folders.
  broker.run('rabbitmq-server', [], {
    PATH: `/usr/lib/rabbitmq/bin:${process.env.PATH}`,
    HOME: broker.file(''),
    ERL_EPMD_PORT: epmdPort,
    RABBITMQ_NODENAME: 'test@localhost',
    RABBITMQ_DIST_PORT: `${await freePort()}`,
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    RABBITMQ_MNESIA_BASE: broker.file('data'),
    RABBITMQ_LOG_BASE: broker.file('log'),
    RABBITMQ_ENABLED_PLUGINS_FILE: broker.file('plugins', '[].'),
    RABBITMQ_CONFIG_FILE: broker.file(
      'rabbitmq.conf',
      `listeners.tcp.1 = ${broker.host}:${broker.port}`,
      'loopback_users = none',
    ),
  });
}

/** Passwords are asked for over TCP. Through the socket in its folder, `postgres` needs none. */
function launchPostgres(broker: Broker) {
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  const [folder, data] = [broker.file(''), broker.file('data')];
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const initdb = join(dirname(realpathSync(findProgram('postgres')!)), 'initdb');
  execFileSync(initdb, ['-D', data, '-U', 'postgres', '--no-sync', '--no-locale'], {
    ...user,
    cwd: folder,
    stdio: 'pipe',
  });
  const access = broker.file('pg_hba.conf', 'local all all trust', 'host all all all scram-sha-256');
  // With `mmap` its shared memory is in its folder, and so is not left behind when it is killed.
  const settings = [`hba_file=${access}`, 'fsync=off', 'dynamic_shared_memory_type=mmap'].flatMap((each) => [
    '-c',
    each,
  ]);
  broker.run('postgres', ['-D', data, '-h', broker.host, '-p', `${broker.port}`, '-k', folder, ...settings], {}, user);
}

async function launchKafka(broker: Broker) {
  const pom = join(import.meta.dirname, '../kafka/pom.xml');
  const jars = broker.file('classpath');
  execFileSync('mvn', ['-q', '-B', '-f', pom, 'dependency:build-classpath', `-Dmdep.outputFile=${jars}`]);
  const java = ['-Xmx512m', '-XX:TieredStopAtLevel=1', '-cp', readFileSync(jars, 'utf8')];
  const controller = `${broker.host}:${await freePort()}`;
  const settings = broker.file(
    'server.properties',
    'process.roles=broker,controller',
    'node.id=1',
    `controller.quorum.voters=1@${controller}`,
    'controller.listener.names=CONTROLLER',
    `listeners=PLAINTEXT://${broker.host}:${broker.port},CONTROLLER://${controller}`,
    `log.dirs=${broker.file('data')}`,
    'num.partitions=4',
    'offsets.topic.num.partitions=1',
    'offsets.topic.replication.factor=1',
    'group.initial.rebalance.delay.ms=0',
  );
  execFileSync('java', [...java, 'kafka.tools.StorageTool', 'format', '-t', 'AAAAAAAAAAAAAAAAAAAAAg', '-c', settings], {
    stdio: 'pipe',
  });
  broker.run('java', [...java, 'kafka.Kafka', settings]);
}
