import { isServiceId, NestCloudError, quote, type ServiceQuery } from 'nest-cloud-kubernetes/core/internal';

/** The question for discovery. Without `port`, the protocol's name helps to choose among a Service's ports. */
export function queryFor(scheme: 'tcp' | 'grpc', serviceId: string, port?: number | string): ServiceQuery {
  if (!isServiceId(serviceId)) {
    const problem = `${quote(String(serviceId))} is no service name. Write one such as "catalog", and give its port apart.`;
    throw new NestCloudError('INVALID_ARGUMENT', problem);
  }
  if (port === undefined) return { serviceId, scheme };
  // A number may come as text, from a variable. A port's name always has a letter.
  const wanted = /^\d+$/.test(String(port)) ? Number(port) : port;
  if (typeof wanted === 'number' ? Number.isInteger(wanted) && wanted > 0 && wanted < 65_536 : isServiceId(wanted))
    return { serviceId, scheme, port: wanted };
  throw new NestCloudError('INVALID_ARGUMENT', `${quote(String(port))} is neither the number nor the name of a port.`);
}
