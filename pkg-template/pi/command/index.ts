// `/secateur` and the words that can follow it.
import { answer, type Command, describeHelp, WORDS as SHARED_WORDS } from "../../host/command/index.ts";
import { printable } from "../../host/command/words.ts";
import { causeOf } from "../../host/fields.ts";
import type { PiContext, PiHost } from "../host.ts";
import { record } from "../ledger.ts";
import { show, showFooter, warn } from "../screen.ts";
import type { Session, SessionOf } from "../session.ts";
import { digestOf } from "./digest.ts";
import { fold } from "./fold.ts";
import { pin, pinChoices, unpin, unpinChoices } from "./pin.ts";
import { statusOf } from "./status.ts";

const { help, ...STEERING_WORDS } = SHARED_WORDS;
const WORDS = { ...STEERING_WORDS, pin: "Keep a file, a skill or a message whole", unpin: "Let a pin go", help };

const HELP = describeHelp(
	[
		["pin FILE", "Keep the model's newest copy of a file whole"],
		["pin SKILL", "Keep a skill whole"],
		["pin last", "Keep the model's last answer whole"],
		["pin WORDS", "Keep the newest message with these words whole"],
		["pin", "Choose a message to pin from a list"],
		["unpin NAME", "Let a pin go. Also: unpin all"],
	],
	[
		'A preset or a pin lasts for this session. In settings.json, under "secateur":',
		'  "preset": "lean"      Start each session with this preset',
		'  "notes": true         Have the model write notes that outlast folds',
	],
);

export function registerCommand(
	host: PiHost,
	sessionOf: SessionOf,
	terminalContext: () => PiContext | undefined,
): void {
	host.registerCommand("secateur", {
		description: `See and steer what the model is sent: ${Object.keys(WORDS).join(", ")}`,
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
	const [, word, rest = ""] = args.match(/^(\S*)\s*(.*)$/s) ?? [];
	const pinning = word === "pin" ? pin : word === "unpin" ? unpin : undefined;
	const outcome = await (pinning ? pinning(session, rest) : answer(args, commandIn(session), Object.keys(WORDS)));
	showFooter(session);
	if (outcome) show(session.ctx, outcome);
}

function commandIn(session: Session): Command {
	return {
		status: () => statusOf(session),
		digest: () => digestOf(session),
		fold: () => fold(session),
		setMode: (mode) => record(session.host, "secateur_mode", { mode }),
		help: () => HELP,
	};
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
