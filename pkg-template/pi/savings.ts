// Reads from the ledger what each request of a session left out, so that the cost model can price it.
import type { BilledRequest } from "../core/cost.ts";
import { type Entry, usageOf } from "./host.ts";
import { isSummary, read } from "./ledger.ts";

export function billedRequests(branch: Entry[]): BilledRequest[] {
	const requests: BilledRequest[] = [];
	let setAside = 0;
	let isOff = false;
	let hasBatch = false;
	for (const entry of branch) {
		const batch = read(entry, "secateur_batch");
		const mode = read(entry, "secateur_mode")?.mode;
		if (batch) {
			setAside = Math.max(0, (batch.tokensBefore ?? 0) - (batch.tokensAfter ?? 0));
			hasBatch = true;
		}
		if (mode) isOff = mode === "off";
		if (isSummary(entry)) setAside = 0;

		const usage = usageOf(entry.message);
		if (!usage) continue;
		requests.push({ usage, tokensSetAside: isOff ? 0 : setAside, hasBatch });
		hasBatch = false;
	}
	return requests;
}
