// One call of an AI SDK model, from the params to the reply. Hosts that are built on the AI SDK come here too.

import type { Context } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";
import type { HostRequest, Pruner } from "../../host/pruner.ts";
import { withImagesShown } from "./images.ts";
import { type ParamsFor, writerOf } from "./note.ts";
import type { Params, PromptMessage, ProviderModel, StreamPart } from "./prompt.ts";
import { observe, withMismatchesDropped } from "./providers.ts";
import { StreamStamper, stampsIn, withoutOurOwn } from "./stamps.ts";
import { usageOf } from "./usage.ts";

interface Call<C> extends Pick<HostRequest<PromptMessage, C>, "context" | "defaults"> {
	model: { provider: string };
	/** Gives the model that writes a note. Without it, the host does not show us the reply either. */
	writer?: (() => ProviderModel | Promise<ProviderModel>) | undefined;
	streams?: boolean;
}

/** There is no exchange if pruning failed. What is sent has no stamps even then. */
type Begun<C extends Context> = { sent: Params; exchange?: Exchange<PromptMessage, C> };

export function beginCall<C extends Context>(
	pruner: Pruner<PromptMessage, C>,
	given: Params,
	describe: () => Call<C>,
): Promise<Begun<C>> {
	const params = withoutOurOwn(given);
	return pruner.guard<Begun<C>>({ sent: params }, async () => {
		const { model, writer, streams = false, ...known } = describe();
		const { prompt: messages, tools = [], abortSignal: signal } = params;
		const stamps = { found: stampsIn(given.prompt), stampsReply: writer !== undefined };
		const exchange = await pruner.begin({
			...known,
			tools,
			messages,
			signal,
			stamps,
			observed: observe(params, model),
		});
		const paramsFor: ParamsFor = ({ messages, boundReasoning }) => {
			const pruned = { ...params, prompt: withImagesShown(messages, model.provider, pruner.recallName) };
			return boundReasoning ? withMismatchesDropped(pruned, model.provider) : pruned;
		};
		if (writer) exchange.writeNote(async () => writerOf(await writer(), { params, paramsFor, streams }));
		return { sent: exchange.pruned ? paramsFor(exchange.pruned) : params, exchange };
	});
}

/** Passes on a streamed reply with its stamps, and tells the exchange of its end. */
export function watcher<C extends Context>(
	exchange: Exchange<PromptMessage, C>,
	change = (part: StreamPart): StreamPart => part,
): TransformStream<StreamPart, StreamPart> {
	const stamper = new StreamStamper();
	let hasProviderRunTool = false;
	return new TransformStream({
		transform(part, controller) {
			hasProviderRunTool ||= isRunByProvider(part);
			const usage = part.type === "finish" ? usageOf(part.usage, part.providerMetadata) : undefined;
			if (usage) exchange.replied(usage);
			const stamp = exchange.stamp(hasProviderRunTool ? undefined : usage);
			for (const ready of stamper.take(change(part), stamp)) controller.enqueue(ready);
		},
		flush(controller) {
			for (const ready of stamper.release(exchange.stamp())) controller.enqueue(ready);
		},
	});
}

export const isRunByProvider = (part: unknown): boolean => fieldsOf(part).providerExecuted === true;
