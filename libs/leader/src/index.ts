export { LeaderModule } from './leader.module.js';
export { Leadership, type LeaderTask, type Term } from './leadership.js';
export type { LeaderOptions } from './settings.js';
export { WhileLeader } from './while-leader.decorator.js';
