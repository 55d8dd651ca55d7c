import { script, style } from "generated:page";
import { SecateurError } from "../core/error.ts";
import type { Preset } from "../core/types.ts";
import { PRESETS } from "./figures.ts";
import { overviewOf } from "./replay.ts";
import type { SessionReplay, Skipped } from "./types.ts";

/**
 * Gives the report on some results of `replay`: one HTML page that needs no other file and can make no request. It
 * holds text from the sessions, so share it as you would share them.
 */
export function reportHtml(
	sessions: readonly SessionReplay[],
	options?: {
		/** The only preset to show. By default the reader chooses. */
		preset?: Preset | undefined;
		/** Files to list as left out of the figures. By default there are none. */
		skipped?: readonly Skipped[] | undefined;
	},
): string {
	const { preset, skipped = [] } = options ?? {};
	const overview = overviewOf(sessions);
	if (sessions.length === 0) throw new SecateurError("invalid-option", "`sessions` must hold one or more sessions");
	if (preset !== undefined && !PRESETS.includes(preset)) {
		throw new SecateurError("invalid-option", `option \`preset\` must be one of ${PRESETS.join(", ")}`);
	}
	if (
		!Array.isArray(skipped) ||
		!skipped.every((it) => typeof it?.path === "string" && typeof it.reason === "string")
	) {
		throw new SecateurError("invalid-option", "option `skipped` must be an array of `{ path, reason }`");
	}
	const described = sessions.map((session) => {
		const { facts, notices, checkSentence } = overviewOf([session]);
		return { ...session, facts, notices, checkSentence };
	});
	// With no "<" in it, no text can end the element that holds it.
	const data = JSON.stringify({ sessions: described, overview, skipped, preset }).replaceAll("<", "\\u003c");
	return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Secateur replay</title>
<style>${style}</style>
</head>
<body>
<noscript>This report draws itself with JavaScript.</noscript>
<script id="data" type="application/json">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
