const OTHER_DOMAIN = /^([^.]+\.[^.]+\.svc)\.(?!cluster\.local$).*$/;

/** Whatever follows `a.ns.svc` means the same Service, so a request could make up endless names for one. */
export function withoutOtherDomain(serviceId: string): string {
  return serviceId.replace(OTHER_DOMAIN, '$1');
}
