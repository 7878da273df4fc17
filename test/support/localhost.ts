import dns from 'node:dns';
import { jest } from '@jest/globals';
import { afterTest } from './app.js';

/** Until the test ends, `localhost` is 127.0.0.1 and 127.0.0.2, as it is 127.0.0.1 and ::1 on most laptops. */
export function giveLocalhostTwoAddresses(): void {
  const lookup = dns.lookup;
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  const spy = jest.spyOn(dns, 'lookup').mockImplementation(((host: string, options: any, done: any) => {
    if (host !== 'localhost') lookup(host, options, done);
    else if (options.all) process.nextTick(done, null, addresses);
    else process.nextTick(done ?? options, null, '127.0.0.1', 4);
  }) as any);
  afterTest(() => spy.mockRestore());
}
