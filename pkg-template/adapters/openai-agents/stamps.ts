// An item keeps only its `providerData` through a session or a saved run, and the SDK sends the provider whatever is in
// there, but for the keys that repeat the item's own fields. The stamp stands under one of those, so that a session can
// still be used with a runner that is not ours.

import type { AgentInputItem, AgentOutputItem } from "@openai/agents";
import { fieldsOf } from "../../host/fields.ts";
import type { Stamp, StampsFound } from "../../host/stamps.ts";

const keyIn = (item: unknown): string => (fieldsOf(item).type === "function_call" ? "type" : "role");
const stampIn = (item: unknown): unknown => fieldsOf(fieldsOf(fieldsOf(item).providerData)[keyIn(item)]).secateur;

export function stampReply(reply: AgentOutputItem[], stamp: Stamp | undefined): void {
	for (const [index, item] of reply.entries()) {
		if (!stamp || (item.type !== "function_call" && fieldsOf(item).role !== "assistant")) continue;
		reply[index] = { ...item, providerData: { ...item.providerData, [keyIn(item)]: { secateur: stamp } } };
	}
}

export function stampsIn(items: AgentInputItem[]): StampsFound {
	return items.map((item) => {
		const { role, type } = fieldsOf(item);
		const isReply = role ? role === "assistant" : !/_(result|output)$/.test(String(type));
		return isReply ? [stampIn(item)] : undefined;
	});
}

export function withoutStamp(item: AgentInputItem): AgentInputItem {
	if (!stampIn(item)) return item;
	const { providerData: { [keyIn(item)]: stamp, ...providerData } = {}, ...bare } = item;
	return (Object.keys(providerData).length > 0 ? { ...bare, providerData } : bare) as AgentInputItem;
}
