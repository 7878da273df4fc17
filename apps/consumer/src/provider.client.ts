import { get, ServiceClient } from 'nest-cloud-kubernetes';
import { z } from 'zod';

const Receipt = z.object({ message: z.string(), greeting: z.string(), pod: z.string() });
export type Receipt = z.infer<typeof Receipt>;

/** Each call goes to a ready pod of the Service `provider`, and to another if that one fails. */
@ServiceClient('provider')
export class ProviderClient {
  readonly send = get('/message/send/:content', { response: Receipt });
}
