// `/secateur` and the words that can follow it.
import { causeOf } from "../../host/fields.ts";
import type { PiContext, PiHost } from "../host.ts";
import { record } from "../ledger.ts";
import { show, showFooter, warn } from "../screen.ts";
import type { Session, SessionOf } from "../session.ts";
import { isMode } from "../settings.ts";
import { printable } from "../words.ts";
import { describeDigest } from "./digest.ts";
import { pin, pinChoices, unpin, unpinChoices } from "./pin.ts";
import { describeStatus } from "./status.ts";

/** In the order of the menu, where Enter picks the first. So that one changes nothing. */
const WORDS = {
	digest: "Show what the model sees of the past",
	pin: "Keep a file, a skill or a message whole",
	unpin: "Let a pin go",
	careful: "Set aside the least",
	balanced: "Weigh memory against the bill (the default)",
	lean: "Set aside the most, for the lowest bill",
	off: "Send as much of the real history as fits",
	help: "List all this",
};

const HELP: [string, string][] = [
	["", "Show what fills the context, and what was saved"],
	["digest", WORDS.digest],
	["pin FILE", "Keep the model's newest copy of a file whole"],
	["pin SKILL", "Keep a skill whole"],
	["pin last", "Keep the model's last answer whole"],
	["pin WORDS", "Keep the newest message with these words whole"],
	["pin", "Choose a message to pin from a list"],
	["unpin NAME", "Let a pin go. Also: unpin all"],
	["careful", WORDS.careful],
	["balanced", WORDS.balanced],
	["lean", WORDS.lean],
	["off", WORDS.off],
];

export function registerCommand(
	host: PiHost,
	sessionOf: SessionOf,
	terminalContext: () => PiContext | undefined,
): void {
	host.registerCommand("secateur", {
		description: "See and steer what the model is sent: digest, pin, unpin, careful, balanced, lean, off, help",
		getArgumentCompletions(typed: string) {
			const ctx = terminalContext();
			try {
				return (ctx && complete(sessionOf(ctx), typed)) ?? null;
			} catch {
				// The context of a closed session throws on every use.
				return null;
			}
		},
		async handler(args: string, ctx: PiContext) {
			try {
				await run(sessionOf(ctx), args.trim());
			} catch (error) {
				warn(ctx, causeOf(error));
			}
		},
	});
}

async function run(session: Session, args: string): Promise<void> {
	const { ctx } = session;
	const [, word, rest = ""] = args.match(/^(\S*)\s*(.*)$/s) ?? [];
	if (word === "pin" || word === "unpin") {
		const outcome = await (word === "pin" ? pin : unpin)(session, rest);
		showFooter(session);
		if (outcome) show(ctx, outcome);
	} else if (args === "") {
		show(ctx, describeStatus(session));
	} else if (args === "digest") {
		show(ctx, describeDigest(session));
	} else if (args === "help") {
		show(ctx, help());
	} else if (isMode(args)) {
		record(session.host, "secateur_mode", { mode: args });
		showFooter(session);
		show(ctx, `secateur is ${args} for this session.`);
	} else {
		throw new Error(`"${args}" is not one of ${Object.keys(WORDS).join(", ")}`);
	}
}

function help(): string {
	return [
		"secateur sets old steps aside when that pays. The model can recall them.",
		...HELP.map(([words, meaning]) => `  /secateur ${words.padEnd(12)}${meaning}`),
		'A preset or a pin lasts for this session. In settings.json, under "secateur":',
		'  "preset": "lean"      Start each session with this preset',
		'  "notes": true         Have the model write a note before each fold',
	].join("\n");
}

function complete(session: Session, typed: string): object[] | undefined {
	const [, word] = typed.match(/^(pin|unpin) /) ?? [];
	const names = word && (word === "pin" ? pinChoices : unpinChoices)(session);
	const choices = names
		? names.map((name) => ({ value: `${word} ${name}`, label: printable(name) }))
		: Object.entries(WORDS).map(([value, description]) => ({ value, label: value, description }));
	// While a menu is open, Enter only picks from it. So a finished command gets none.
	if (choices.some(({ value }) => value === typed.trim())) return undefined;
	const matches = choices.filter(({ value }) => value.startsWith(typed));
	return matches.length > 0 ? matches : undefined;
}
