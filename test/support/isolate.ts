import 'reflect-metadata';

// A CI runner may itself be a pod, and a laptop's kubeconfig may name production. No test may reach either.
for (const name of Object.keys(process.env)) {
  if (/^(KUBERNETES_|NEST_|SPRING_|EUREKA_|MANAGEMENT_|SERVER_)/.test(name)) delete process.env[name];
}
process.env.KUBECONFIG = '/nonexistent/kubeconfig';
process.env.TERMINATION_MESSAGE_PATH = '/nonexistent/termination-log';
