/** Makes `calls` calls, `concurrency` at a time. */
export async function drive(
  calls: number,
  concurrency: number,
  call: (nth: number) => Promise<unknown>,
): Promise<void> {
  let started = 0;
  const caller = async (): Promise<void> => {
    while (started < calls) await call(started++);
  };
  await Promise.all(Array.from({ length: concurrency }, caller));
}

/** This process's microseconds of CPU for each of the calls that `drive` makes. */
export async function cpuUsPerCall(...[calls, concurrency, call]: Parameters<typeof drive>): Promise<number> {
  const before = process.cpuUsage();
  await drive(calls, concurrency, call);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / calls;
}
