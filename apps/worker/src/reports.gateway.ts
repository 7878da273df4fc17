import { WebSocketGateway, WebSocketServer } from '@nestjs/websockets';
import type { Server } from 'ws';

/** Tells this pod's WebSocket clients what its worker does. */
@WebSocketGateway()
export class ReportsGateway {
  @WebSocketServer()
  private readonly server: Server | undefined;

  announce(event: string, title: string): void {
    for (const client of this.server?.clients ?? []) client.send(JSON.stringify({ event, data: title }));
  }
}
