import { expectPrivateMember } from './private-member.js';

interface Subscription {
  isClosed(): boolean;
  drain(): Promise<void>;
}

export function checkNatsSubscriptions(transport: object): boolean {
  const holds = Array.isArray(natsSubscriptionsOf(transport));
  return expectPrivateMember(holds, "Nest's ServerNats.subscriptions", 'a shutdown closes NATS with messages in hand');
}

/** The client's own `drain()` would also close the connection, on which running handlers have yet to answer. */
export function natsSubscriptionsOf(transport: object): readonly Subscription[] {
  return (transport as { subscriptions: Subscription[] }).subscriptions;
}
