// No subpath leads here, so it is not public. The tests and the benchmark load it by its path.
import "./node.ts";

export { prepareBody } from "../core/body.ts";
