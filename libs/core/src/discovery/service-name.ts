const SERVICE_ID = /^\w[\w.-]{0,252}$/;
// `clusterset.local` names a multi-cluster service, whose pods are not those of the local Service.
const UNDER_SVC = /^([^.]+\.[^.]+\.svc)(?:$|\.(?!clusterset\.local\.?$))/;

/** A name may come straight from a request, so it may not even be text. */
export function isServiceId(name: unknown): name is string {
  return typeof name === 'string' && SERVICE_ID.test(name);
}

/** Whether it is `a.ns.svc`, with or without a cluster's domain. */
export function isUnderSvc(host: string): boolean {
  return UNDER_SVC.test(host);
}

/** Whatever follows `a.ns.svc` means the same Service, so a request could make up endless names for one. */
export function withoutOtherDomain(serviceId: string): string {
  const [, short] = UNDER_SVC.exec(serviceId) ?? [];
  return short === undefined || serviceId === `${short}.cluster.local` ? serviceId : short;
}
