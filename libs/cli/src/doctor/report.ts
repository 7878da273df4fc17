import type { Log } from 'nest-cloud-kubernetes/core/internal';

type Verdict = 'ok' | 'note' | 'warn' | 'FAIL';

export interface Section {
  readonly title: string;
  readonly findings: { readonly verdict: Verdict; readonly message: string }[];
}

/** It is also the log of the modules that a command runs, whose warnings are findings too. */
export interface Findings extends Log {
  add(verdict: Verdict, message: string): void;
}

/** What `doctor` or `check` has found. */
export class Report implements Findings {
  readonly sections: Section[] = [];
  readonly #said = new Set<string>();

  get hasFailed(): boolean {
    return this.#count('FAIL') > 0;
  }

  get text(): string {
    const sections = this.sections.map(({ title, findings }) => [
      title,
      ...findings.map(({ verdict, message }) => `  ${verdict.padEnd(4)}  ${message.replaceAll('\n', '\n        ')}`),
    ]);
    const counts = `Failures: ${this.#count('FAIL')}. Warnings: ${this.#count('warn')}.\n`;
    return [...sections.map((lines) => lines.join('\n')), counts].join('\n\n');
  }

  section(title: string): void {
    this.sections.push({ title, findings: [] });
  }

  append(sections: readonly Section[]): void {
    this.sections.push(...sections);
  }

  add(verdict: Verdict, message: string): void {
    if (this.#said.has(message)) return;
    this.#said.add(message);
    this.sections.at(-1)?.findings.push({ verdict, message });
  }

  log(): void {}

  warn(message: string): void {
    this.add('warn', message);
  }

  error(message: string): void {
    this.add('FAIL', message);
  }

  #count(wanted: Verdict): number {
    return this.sections.flatMap(({ findings }) => findings).filter(({ verdict }) => verdict === wanted).length;
  }
}
