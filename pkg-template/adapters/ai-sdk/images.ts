import { liftImages, RECALLED_IMAGES } from "../../host/recalled.ts";
import type { PromptMessage } from "./prompt.ts";

type FilePart = Extract<PromptMessage["content"][number], { type: "file" }>;

/** Chat-completions providers would send a result's images as JSON text. Mistral takes no user turn after a result. */
export function withImagesShown(prompt: PromptMessage[], provider: string, name: string | undefined): PromptMessage[] {
	if (!provider.endsWith(".chat") || provider.startsWith("mistral")) return prompt;
	return liftImages<PromptMessage, FilePart>(prompt, {
		isResult: (message) => message?.role === "tool",
		take: (message, images) => {
			if (message.role !== "tool") return message;
			const content = message.content.map((part) => {
				if (part.type !== "tool-result" || part.toolName !== name || part.output.type !== "content") return part;
				images.push(...part.output.value.filter((item) => item.type === "file"));
				const texts = part.output.value.flatMap((item) => (item.type === "text" ? item.text : []));
				return { ...part, output: { type: "text", value: texts.join("\n") || RECALLED_IMAGES } as const };
			});
			return { ...message, content };
		},
		show: (images) => ({ role: "user", content: [{ type: "text", text: RECALLED_IMAGES }, ...images] }),
	});
}
