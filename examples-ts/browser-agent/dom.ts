import type { AgentMessage } from "@earendil-works/pi-agent-core";

export function find<E extends HTMLElement>(selector: string): E {
	const found = document.querySelector<E>(selector);
	if (!found) throw new Error(`the page has no ${selector}`);
	return found;
}

/** A string among the children stays text, whatever it holds. */
export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
	const made = Object.assign(document.createElement(tag), { className });
	made.append(...children);
	return made;
}

/** A message's words and calls. */
export function textOf({ content }: AgentMessage): string {
	if (typeof content === "string") return content;
	const lines = content.flatMap((block) => {
		if (block.type === "toolCall") return `${block.name} ${Object.values(block.arguments).join(" ")}`;
		return block.type === "text" ? block.text : [];
	});
	return lines.join("\n");
}

/** Within this many pixels of its end, a list counts as scrolled to it. */
const NEAR_END = 24;

export function isAtEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
	return scrollHeight - scrollTop - clientHeight < NEAR_END;
}

export function scrollToEnd(list: HTMLElement): void {
	list.scrollTop = list.scrollHeight;
}
