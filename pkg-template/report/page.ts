// The report's own script: it reads the embedded data and draws the page.

import "uplot/dist/uPlot.min.css";
import "./page/styles/theme.css";
import "./page/styles/figures.css";
import "./page/styles/charts.css";
import "./page/styles/texts.css";
import type { Preset } from "../core/types.ts";
import { count, PRESETS, titleOf } from "./figures.ts";
import { billSplit, policyTable, prices } from "./page/bills.ts";
import { billChart, contextChart } from "./page/charts.ts";
import { contents } from "./page/contents.ts";
import { badge, button, type Child, element, muted } from "./page/dom.ts";
import { adviceNotice, heading, sessionNotices, skippedNotice, tiles, totalNotices } from "./page/headline.ts";
import { inspectedRequest, inspector } from "./page/inspector.ts";
import { missList } from "./page/misses.ts";
import { keepingScroll, type Place, readPlace, scrollToLinked, tellHost, writePlace } from "./page/place.ts";
import { marksOf, sessionList } from "./page/sessions.ts";
import type { PageView } from "./page/view.ts";
import { printable } from "./printable.ts";
import type { PageData, PageSession } from "./types.ts";

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const { sessions, overview, skipped } = data;
const isAlone = sessions.length === 1;
const [header, main] = [element("header"), element("main")];

let place = readPlace();
let view: PageView | undefined;
let drawn = new AbortController();

const currentPreset = () => data.preset ?? place.preset ?? "balanced";
const currentSession = () => sessions[isAlone ? 0 : (place.session ?? -1)];

function draw(): void {
	drawn.abort();
	drawn = new AbortController();
	view = undefined;
	const session = currentSession();
	document.title = `${session ? `${printable(titleOf(session)).slice(0, 60)} · ` : ""}Secateur replay`;
	back.hidden = isAlone || !session;
	for (const input of header.querySelectorAll("input")) input.checked = input.value === currentPreset();
	const parts = session ? sessionPage(session, currentPreset()) : totalPage(currentPreset());
	main.replaceChildren(...parts.filter((part) => part instanceof Node));
}

function totalPage(preset: Preset): Child[] {
	const { total, advice, facts, notices, checkSentence } = overview;
	const farOff = sessions.filter(({ isFarOff }) => isFarOff).length;
	const mark = () => farOff > 0 && badge(`${count(farOff, "session")} far off`, "caution");
	return [
		heading(`All ${count(sessions.length, "session")}`, facts),
		tiles(total, preset, [mark()]),
		adviceNotice(advice),
		...totalNotices(sessions, notices, preset),
		skippedNotice(skipped),
		policyTable(total, preset, mark(), checkSentence),
		sessionList(sessions, preset, (session) => goToSession(session)),
		billSplit(total, preset, mark()),
	];
}

function sessionPage(session: PageSession, preset: Preset): Child[] {
	const top = heading(titleOf(session), [...(session.title === undefined ? [] : [session.name]), ...session.facts]);
	if (session.requests === 0) return [top, ...sessionNotices(session, preset)];
	const { detail } = session;
	view = detail && { detail, preset, place, remember, showRequest, showMiss, signal: drawn.signal };
	const mark = () => session.isFarOff && badge("far off", "caution");
	return [
		top,
		tiles(session, preset, marksOf(session)),
		isAlone && adviceNotice(overview.advice),
		...sessionNotices(session, preset),
		isAlone && skippedNotice(skipped),
		view && view.detail.times.length > 1 && element("div", "pair", contextChart(view), billChart(view)),
		view && missList(view),
		element("div", "pair", billSplit(session, preset, mark()), view && contents(view)),
		policyTable(session, preset, mark(), session.checkSentence, prices(session.profile)),
		view ? inspector(view) : muted("This page does not hold this session's requests. Replay it alone to see them."),
	];
}

function remember(change: Place): void {
	writePlace(Object.assign(place, change), "amendment");
}

/** Goes to another part of the same session, in a step that Back undoes. */
function jump(change: Place, id: string): void {
	writePlace(Object.assign(place, change), "step");
	draw();
	const target = document.getElementById(id);
	target?.scrollIntoView();
	target?.querySelector<HTMLElement>("summary, input")?.focus({ preventScroll: true });
}

function showRequest(request: number): void {
	jump({ request }, "inspector");
}

function showMiss(request: number): void {
	jump({ miss: request }, `miss-${request}`);
}

function goToSession(session: number | undefined): void {
	place = { session, preset: place.preset };
	writePlace(place, "step");
	draw();
	scrollTo(0, 0);
}

function choosePreset(preset: Preset): void {
	// Each preset has its own first batch. A reader who is looking at a request stays on that one.
	const inspectorTop = document.getElementById("inspector")?.getBoundingClientRect().top ?? innerHeight;
	remember({ preset, request: view && inspectorTop < innerHeight ? inspectedRequest(view) : place.request });
	keepingScroll(draw);
}

function presetSwitch(): HTMLElement {
	const choice = (value: Preset) => {
		const input = Object.assign(element("input"), { type: "radio", name: "preset", value, autocomplete: "off" });
		input.onchange = () => choosePreset(value);
		return element("label", "", input, value);
	};
	return Object.assign(element("div", "switch", ...PRESETS.map(choice)), { role: "radiogroup", ariaLabel: "Preset" });
}

const back = button("‹ All sessions", () => goToSession(undefined), "link");
header.append(element("div", "", back, element("b", "", "Secateur replay"), !data.preset && presetSwitch()));
document.body.append(header, main);
window.onpopstate = () => {
	place = readPlace();
	tellHost(location.hash);
	draw();
};
// A canvas does not follow the style sheet by itself.
matchMedia("(prefers-color-scheme: dark)").onchange = () => keepingScroll(draw);
draw();
scrollToLinked(place);
