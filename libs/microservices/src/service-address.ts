import { NestCloudError, quote, type ServiceQuery } from 'nest-cloud-kubernetes/core/internal';

const NAME = /^\w[\w.-]{0,252}$/;

/** The question for discovery. Without `port`, the protocol's name helps to choose among a Service's ports. */
export function queryFor(scheme: 'tcp' | 'grpc', serviceId: string, port?: number | string): ServiceQuery {
  if (typeof serviceId !== 'string' || !NAME.test(serviceId)) {
    const problem = `${quote(String(serviceId))} is no service name. Write one such as "catalog", and give its port apart.`;
    throw new NestCloudError('INVALID_ARGUMENT', problem);
  }
  if (port === undefined) return { serviceId, scheme };
  // A number may come as text, from a variable. A port's name always has a letter.
  const wanted = /^\d+$/.test(String(port)) ? Number(port) : port;
  if (typeof wanted === 'number' ? Number.isInteger(wanted) && wanted > 0 && wanted < 65_536 : NAME.test(wanted))
    return { serviceId, scheme, port: wanted };
  throw new NestCloudError('INVALID_ARGUMENT', `${quote(String(port))} is neither the number nor the name of a port.`);
}
