import { Pruner } from "../../../host/pruner.ts";
import type { PruningContext, PruningOptions } from "../options.ts";
import type { Host } from "./host.ts";
import type { JoinedMessage } from "./messages.ts";
import { recallToolFor } from "./recall.ts";
import { Requests } from "./requests.ts";
import { Writers } from "./writers.ts";

/** Registers the hooks and the tool with opencode 2, and gives the function that it calls to end the plugin. */
export async function setUp(
	host: Host,
	{ model, limits, protect, timeOf, ...options }: PruningOptions,
): Promise<() => Promise<void>> {
	const ending = new AbortController();
	const pruner = new Pruner<JoinedMessage, PruningContext, string>("opencode-2", options);
	const writers = new Writers(host);
	const requests = new Requests({ host, pruner, writers, figures: { model, limits }, callbacks: { protect, timeOf } });

	for (const kind of ["context", "compaction", "generate"] as const) {
		await host.session.hook(kind, (request) =>
			pruner.guard(undefined, async () => {
				if (!writers.fillIn(request)) await requests.prune(kind, request);
			}),
		);
	}
	if (pruner.recallName !== undefined && !pruner.isShadow) {
		const tool = recallToolFor(pruner.recallName, requests);
		await host.tool.transform((tools) => tools.add(tool));
	}

	async function watchEvents(): Promise<void> {
		for await (const event of host.event.subscribe({ signal: ending.signal })) requests.watch(event);
	}
	watchEvents().catch((error) => pruner.listeners.log("opencode's events could not be read", error));
	return () => {
		ending.abort();
		return writers.stopAll();
	};
}
