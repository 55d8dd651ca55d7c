// Also exported as `./server`, which is what opencode loads of a package that is listed as a plugin.

import "./node.ts";

export * from "../adapters/opencode.ts";
export { default } from "../adapters/opencode.ts";
