import Sequencer from '@jest/test-sequencer';

const startsProcesses = ({ path }) => /[\\/]e2e[\\/]/.test(path);

/**
 * Starts the end-to-end files first. Without timings from an earlier run jest goes by size, and a small file that runs
 * for 30 s would start last, while the other workers stand idle.
 */
export default class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => startsProcesses(b) - startsProcesses(a));
  }
}
