// Two users chat at once through chat-app/route.ts, which is the part to copy.
import { metrics } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { chatReply } from "./stand-in/chat-model.ts";
import { startGateway } from "./stand-in/gateway.ts";
import { startServer } from "./stand-in/server.ts";

/** A real app would export its metrics. This one reads them at the end. */
class OnDemandReader extends MetricReader {
	protected async onForceFlush(): Promise<void> {}
	protected async onShutdown(): Promise<void> {}
}
const reader = new OnDemandReader();
metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));

process.env.GATEWAY_URL = (await startGateway((await startServer(chatReply)).url)).url;
process.env.AI_GATEWAY_API_KEY = "not-a-key";
// Imported late, since the app reads those settings when it loads.
const { say } = await import("./chat-app/client.ts");

async function chat(userId: string, texts: string[]): Promise<void> {
	for (const text of texts) console.log(`${userId}: ${text}\n  ${await say(userId, "first-chat", text)}`);
}
await Promise.all([
	chat("user-1", ["Read logs 1 to 30", "Read logs 31 to 45", "How long did deployment 3 take?"]),
	chat("user-2", ["Read logs 21 to 60", "How long did deployment 22 take?"]),
]);

const { resourceMetrics } = await reader.collect();
for (const { descriptor, dataPoints } of resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics)) {
	for (const { value } of dataPoints) console.log(`${descriptor.name}: ${Number(Number(value).toFixed(2))}`);
}
