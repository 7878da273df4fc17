import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { text as readStream } from 'node:stream/consumers';
import { EarlyReads } from 'nest-cloud-kubernetes/config/internal';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { BootEnvironment, folderOnDisk } from 'nest-cloud-kubernetes/environment/internal';
import { assumeModules } from '../app/app.js';
import { importRootModule } from '../app/import-app.js';
import { inspectModules } from '../app/inspect-modules.js';
import { type Command, misuse } from '../command.js';
import { type Findings, Report, type Section } from '../doctor/report.js';
import { checkWorkload, type Subject } from './check-workload.js';
import { describe, Manifests } from './manifests.js';
import { PodView } from './pod-view.js';
import { selectWorkloads, type Workload } from './workloads.js';

const MAX_LISTED = 10;

/** Checks an app against rendered manifests. It asks no cluster. */
export async function check(command: Command): Promise<Report> {
  const launch = { argv: [...process.execArgv, ...process.argv.slice(1)], cwd: process.cwd(), env: process.env };
  const { manifests, input } = await readManifests(command);
  const appFile = command.app && resolve(command.app);
  process.chdir(command.dir);
  const folder = folderOnDisk(process.cwd());
  const report = new Report();

  report.section('Input');
  const { applicationName } = new BootEnvironment(report, {
    variables: command.variables,
    args: command.settings,
    folder,
  });
  const { chosen, skipped } = selectWorkloads(manifests, command.only ?? command.workloads, applicationName);
  report.add('ok', `Workloads to check: ${chosen.length}`);
  if (skipped.length > 0 && command.workloads.length === 0)
    report.add(
      'note',
      `Taken for other programs, unless --workload names them: ${skipped.slice(0, MAX_LISTED).map(describe).join(', ')}${skipped.length > MAX_LISTED ? ', ...' : ''}`,
    );
  if (existsSync('.env'))
    report.add('note', 'The file .env is read. If the image lacks it, check in a folder without it.');

  const subjects = chosen.flatMap((workload) => {
    const pod = new PodView(workload, manifests, { variables: command.variables, workingDir: command.workingDir });
    const own = new Report();
    own.section(titleOf(workload));
    const findings = withPlaces(own, pod);
    try {
      const started = {
        variables: pod.variables,
        args: [...pod.args, ...command.settings],
        folder: pod.folderOver(folder),
      };
      return [{ workload, pod, boot: new BootEnvironment(findings, started), report: findings, own }];
    } catch (error) {
      findings.error(messageOf(error));
      report.append(own.sections);
      return [];
    }
  });
  const [first] = subjects;
  if (!first) return report;

  becomePod(first, command);
  const readOnImport = new EarlyReads();
  const inspected = appFile ? await inspectModules(await importRootModule(appFile)) : undefined;
  EarlyReads.stop();
  const loadsAlike = ({ boot, pod }: Subject): boolean =>
    !inspected ||
    (String(boot.profiles) === String(first.boot.profiles) &&
      [...readOnImport.seen.keys()].every((name) => pod.variables.get(name) === first.pod.variables.get(name)));
  const [alike, others] = [subjects.filter(loadsAlike), subjects.filter((subject) => !loadsAlike(subject))];
  for (const subject of alike) {
    becomePod(subject, command);
    await checkWorkload(subject, inspected ?? assumeModules(command.modules, subject.boot), manifests).catch(
      (error: unknown) => subject.report.error(messageOf(error)),
    );
    report.append(subject.own.sections);
  }
  // Other profiles or variables may give the app other modules, and a process imports a file only once.
  if (others.length > 0) report.append(checkElsewhere(others, launch, input));
  return report;
}

async function readManifests({ files, namespace }: Command): Promise<{ manifests: Manifests; input: string }> {
  const manifests = new Manifests(namespace ?? 'default');
  const isPiped = files.length === 0 || files.includes('-');
  if (isPiped && process.stdin.isTTY) throw misuse('Give -f FILE, or pipe in what helm template or kustomize prints.');
  const input = isPiped ? await readStream(process.stdin) : '';
  for (const file of files.length > 0 ? files : ['-']) {
    if (file === '-') manifests.read('the input', input);
    else manifests.read(file, readManifestFile(file));
  }
  return { manifests, input };
}

function readManifestFile(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw misuse(`Cannot read ${file}: ${messageOf(error)}. Give -f a file of rendered manifests.`);
  }
}

function titleOf({ manifest, container }: Workload): string {
  return `${describe(manifest)}, container ${container.at('name').text} (${container.place})`;
}

/** A process knows only a variable's name. Here its object and line are known too. */
function withPlaces(report: Report, { places }: PodView): Findings {
  const add: Findings['add'] = (verdict, message) =>
    report.add(
      verdict,
      message.replace(/\(variable ([\w.-]+)/g, (text, name: string) =>
        places.has(name) ? `${text}, from ${places.get(name)}` : text,
      ),
    );
  return { add, log: () => {}, warn: (message) => add('warn', message), error: (message) => add('FAIL', message) };
}

/** Gives this process the pod's variables and profiles, since the app's own code looks there. */
function becomePod({ pod, boot }: Subject, { settings }: Command): void {
  process.argv = [
    ...process.argv.slice(0, 2),
    ...pod.args,
    ...settings,
    `--nest.profiles.active=${boot.profiles.join()}`,
  ];
  process.env = Object.fromEntries(pod.variables);
}

function checkElsewhere(
  subjects: readonly Subject[],
  { argv, cwd, env }: { argv: string[]; cwd: string; env: NodeJS.ProcessEnv },
  input: string,
): Section[] {
  const only = `--only=${subjects.map(({ workload }) => workload.id).join()}`;
  const args = [...argv.filter((arg) => !arg.startsWith('--only=')), only, '--json'];
  const child = spawnSync(process.execPath, args, { cwd, env, input, encoding: 'utf8', maxBuffer: Infinity });
  if (child.status !== 0 && child.status !== 1) throw misuse(child.stderr.trim() || messageOf(child.error));
  return (JSON.parse(child.stdout) as Section[]).slice(1);
}
