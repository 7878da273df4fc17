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
