import { type PropertySource, variableProperty, VARIABLES } from '../properties/property.js';

// Set by shells, base images and npm. `USER` must not become the setting `user`.
const SYSTEM =
  /^(HOSTNAME|HOME|PATH|USER|USERNAME|LOGNAME|SHELL|SHLVL|PWD|OLDPWD|TERM|LANG|LANGUAGE|LC_\w+|MAIL|EDITOR|PAGER|DISPLAY|TEMP|TMP|TMPDIR|OS|NODE|NODE_VERSION|YARN_VERSION|INIT_CWD|COLOR|XDG_\w+|npm_\w+|Path)$/;
const LINK_MARK = /^(\w+?)_PORT_\d+_(?:TCP|UDP|SCTP)$/;
const LINK_SUFFIX = /_(?:SERVICE_HOST|SERVICE_PORT(?:_\w+)?|PORT_\d+_(?:TCP|UDP|SCTP)(?:_PROTO|_PORT|_ADDR)?)$/;
const LINK_ADDRESS = /^(?:tcp|udp|sctp):\/\//;

/** The variables that may set keys: all but the system's and those that Kubernetes injects for each Service. */
export function variableSource(variables: ReadonlyMap<string, string>): PropertySource {
  const linked = new Set(['KUBERNETES']);
  for (const [name, value] of variables) {
    const service = isLinkAddress(name, value) ? name.slice(0, -'_PORT'.length) : LINK_MARK.exec(name)?.[1];
    if (service) linked.add(service);
  }
  const isInjected = (name: string, value: string): boolean =>
    isLinkAddress(name, value) || (LINK_SUFFIX.test(name) && linked.has(name.replace(LINK_SUFFIX, '')));

  const properties = [...variables]
    .filter(([name, value]) => !SYSTEM.test(name) && !isInjected(name, value))
    // The later wins, so NEST_ beats SPRING_ whatever their order.
    .sort(([a], [b]) => (a < b ? 1 : -1))
    .map(([name, value]) => variableProperty(name, value))
    .filter(({ path }) => path.length > 0);
  return { name: VARIABLES, properties, literal: true, masked: true };
}

function isLinkAddress(name: string, value: string): boolean {
  return name.endsWith('_PORT') && LINK_ADDRESS.test(value);
}
