import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

// Not `Date` or the timers, which a fake clock replaces.
const BUILT_INS =
  'Array, Boolean, Function, JSON, Map, Math, Number, Object, Promise, Reflect, Set, String, Symbol, WeakMap';

/**
 * Node's environment, with quick access to the built-ins. In jest's sandbox each read of a global calls into C++, so
 * a loop around `Math.imul` runs tens of times slower than outside. A constant of the same name is read directly.
 */
export default class QuickEnvironment extends TestEnvironment {
  async setup() {
    await super.setup();
    runInContext(`const { ${BUILT_INS} } = globalThis;`, this.getVmContext());
  }
}
