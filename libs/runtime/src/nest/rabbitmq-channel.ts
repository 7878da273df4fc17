import { expectPrivateMember } from './private-member.js';

/** amqplib's channel. */
interface Channel {
  readonly consumers: ReadonlyMap<string, unknown>;
  cancel(consumerTag: string): Promise<unknown>;
}

/** amqp-connection-manager's channel, which outlives connections. */
export interface ChannelWrapper {
  addSetup(setup: (channel: Channel) => Promise<void>): Promise<void>;
  sendToQueue(...args: unknown[]): Promise<unknown>;
}

/** `unwrap()` gives only the connection, and Nest 11 does not keep its consumer's tag. */
interface ServerRmq {
  readonly channel?: ChannelWrapper | null;
  setupChannel?: unknown;
}

export function checkRabbitMqChannel(transport: object): boolean {
  const holds = 'channel' in transport && 'setupChannel' in transport;
  return expectPrivateMember(holds, "Nest's ServerRMQ.channel", 'a shutdown closes RabbitMQ with messages in hand');
}

export function rabbitMqChannelOf(transport: object): ChannelWrapper | undefined {
  return (transport as ServerRmq).channel ?? undefined;
}

/** Ends deliveries, also after a reconnection. The channel stays open for acknowledgements and replies. */
export async function cancelRabbitMqConsumers(transport: object): Promise<void> {
  (transport as ServerRmq).setupChannel = async (): Promise<void> => {};
  await rabbitMqChannelOf(transport)?.addSetup(async (channel) => {
    // Nest 11 does not await its `consume`. A channel answers in order, so after this harmless command the tag is known.
    await channel.cancel('no-such-consumer');
    for (const tag of Array.from(channel.consumers.keys())) await channel.cancel(tag);
  });
}
