import type { EventEmitter } from 'node:events';
import { expectPrivateMember } from './private-member.js';

/**
 * Makes MQTT.js pass over each further message without acknowledging it, so that the broker keeps it for the session. The
 * public `handleMessage` can hold a message back too, but only together with the acknowledgements of our own replies.
 */
export function leaveMqttMessagesUnread(client: EventEmitter): void {
  // The client looks at `cmd` after this event, and ignores one that it does not know.
  client.on('packetreceive', (packet: { cmd: string }) => {
    if (packet.cmd === 'publish') packet.cmd = 'unread';
  });
  // Only a message can show whether that still holds.
  client.on('message', (_topic, _payload, packet: { cmd: string }) =>
    expectPrivateMember(packet.cmd !== 'unread', 'How MQTT.js reads a packet', 'messages are taken during a shutdown'),
  );
}
