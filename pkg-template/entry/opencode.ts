import "./node.ts";

export * from "../adapters/opencode.ts";
export { default } from "../adapters/opencode.ts";
