// For a host whose compaction is all that we can replace. `src/compaction/rewrite/` has the logic.

import type { HostRows, Rewrite } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";

export type { HostRow, NewRow, RowKind } from "generated:types";

/** The rows that the host must hold to send what was planned. */
export function rewriteRows(host: HostRows): Rewrite {
	const plain = plainOptions(host);
	return run((wasm) => wasm.rewriteRows(plain));
}
