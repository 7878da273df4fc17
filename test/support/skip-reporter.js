/** Ends a jest run by naming what was skipped for lack of something (see `describeUnless`). */
export default class SkipReporter {
  onRunComplete(_contexts, { testResults }) {
    const skipped = testResults.flatMap((file) => file.testResults).filter(({ status }) => status === 'pending');
    const titles = new Set(skipped.flatMap((test) => test.ancestorTitles).filter((title) => title.includes('[needs ')));
    for (const title of titles) console.error(`Skipped: ${title}`);
  }
}
