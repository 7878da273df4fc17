import { execFileSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { folderWith } from '../support/app.js';
import { ADOPTED_MODULE, cli, lineOf } from '../support/cli.js';
import { describeWithProgram } from '../support/programs.js';

const APP = ['--app', ADOPTED_MODULE, '--nest.application.name=adopted'];
const ROOT = resolve(import.meta.dirname, '../..');
const rbac = async () => (await cli(['rbac', ...APP])).stdout;
const deployment = (more = '') => `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      serviceAccountName: adopted
      containers:
        - name: app
          image: example.com/adopted:1
${more}`;

describeWithProgram('helm', "check, on Helm's output", (helm) => {
  test('passes the chart that `helm create` makes, and names the line of a value that does not fit', async () => {
    const folder = folderWith();
    const run = (...args: string[]) => execFileSync(helm, args, { cwd: folder, encoding: 'utf8' });
    run('create', 'adopted');
    const extra = folderWith({
      'rbac.yaml': await rbac(),
      'settings.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: adopted}
data:
  WORKERS: {{ .Values.workers | quote }}
  application.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
---
apiVersion: v1
kind: Secret
metadata: {name: adopted}
data:
  DB_PASSWORD: {{ "marker-pw" | b64enc }}`,
    });
    cpSync(extra, `${folder}/adopted/templates`, { recursive: true });
    const render = (...values: string[]) =>
      run(
        'template',
        'adopted',
        'adopted',
        '-n',
        'shop',
        '--set-json',
        [
          'workers=8',
          'livenessProbe.httpGet.path="/health/liveness"',
          'readinessProbe.httpGet.path="/health/readiness"',
          ...values,
        ].join(),
      );

    const good = await cli(['check', ...APP, '-n', 'shop'], { input: render('settings.pricing.vatRate=0.19') });
    expect([good.stdout, good.code]).toEqual([expect.stringContaining('Failures: 0. Warnings: 0.'), 0]);

    const input = render(
      'settings.pricing.vatRate=19',
      'workers="many"',
      'livenessProbe.httpGet.path="/health/readiness"',
    );
    const { stdout, code } = await cli(['check', ...APP, '-n', 'shop'], { input });
    expect(stdout).toContain(
      `pricing.vatRate (ConfigMap shop/adopted in the input (application.yaml), line ${lineOf(input, 'vatRate: 19')})`,
    );
    expect(stdout).toContain(`See "WORKERS" (ConfigMap shop/adopted in the input, line ${lineOf(input, 'WORKERS:')})`);
    expect(stdout).toContain('would restart every pod');
    expect([stdout.includes('marker'), stdout.includes('Failures: 3.'), code]).toEqual([false, true, 1]);
  });
});

describeWithProgram('kubectl', "check, on kustomize's output", (kubectl) => {
  const render = (folder: string) => execFileSync(kubectl, ['kustomize', folder], { encoding: 'utf8' });

  test.each(['provider', 'consumer', 'job', 'worker'])('passes the %s sample, among all the others', async (name) => {
    const app = ['--app', `${ROOT}/dist/apps/${name}/src/app.module.js`, '--dir', `${ROOT}/apps/${name}`];
    const input = [render(`${ROOT}/k8s`), render(`${ROOT}/k8s/${name}`)].join('---\n');
    expect((await cli(['check', ...app], { input })).stdout).toMatch(/to check: 1\n[^]*Failures: 0. Warnings: 0./);
  });

  test('follows generated names into variables and mounts, and sees that the app cannot', async () => {
    const folder = folderWith({
      'rbac.yaml': await rbac(),
      'deployment.yaml': deployment(`          envFrom: [{secretRef: {name: adopted}}]
          volumeMounts: [{name: files, mountPath: /etc/adopted}]
      volumes: [{name: files, configMap: {name: files}}]`),
      'application.yaml': 'pricing:\n  vat-raet: 0.07\n',
    });
    const kustomization = (hashless: boolean) => `namespace: shop
resources: [rbac.yaml, deployment.yaml]
secretGenerator: [{name: adopted, literals: [DB_PASSWORD=marker-pw]}]
configMapGenerator:
  - {name: files, files: [application.yaml]}
  - {name: adopted, literals: [WORKERS=8], options: {disableNameSuffixHash: ${hashless}}}`;
    const check = async (hashless: boolean) => {
      writeFileSync(`${folder}/kustomization.yaml`, kustomization(hashless));
      const input = render(folder);
      return { input, ...(await cli(['check', ...APP], { input })) };
    };
    expect((await check(false)).stdout).toContain('FAIL  There is no ConfigMap shop/adopted.');
    const { input, stdout } = await check(true);
    expect(stdout).toMatch(
      new RegExp(`FAIL  "pricing.vat-raet" .*ConfigMap shop/files-\\w+ .*line ${lineOf(input, 'vat-raet')}\\)`),
    );
    expect(stdout).toContain('@nestjs/config accepts the values.');
  });
});
