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
import { arrive, type Place, scrollToLinked, writePlace } from "./page/place.ts";
import { useRowsOf } from "./page/rows.ts";
import { marksOf, sessionList } from "./page/sessions.ts";
import { currentSpot, returnTo, type Spot } from "./page/spot.ts";
import type { PageView } from "./page/view.ts";
import { Zoom } from "./page/zoom.ts";
import { printable } from "./printable.ts";
import type { PageData, PageSession } from "./types.ts";

const [header, main] = [element("header"), element("main")];
const { place } = arrive();
/** By the session's index. */
const zooms = new Map<number, Zoom>();

let data = dataIn(document);
let view: PageView | undefined;
let drawn = new AbortController();
/** Where the reader left the list of sessions. */
let listSpot: Spot | undefined;

const isAlone = () => data.sessions.length === 1;
const currentPreset = () => data.preset ?? place.preset ?? "balanced";
const sessionIndex = () => (isAlone() ? 0 : (place.session ?? -1));
const currentSession = () => data.sessions[sessionIndex()];

function dataIn(report: Document): PageData {
	return JSON.parse(report.getElementById("data")?.textContent ?? "");
}

function draw(): void {
	drawn.abort();
	drawn = new AbortController();
	view = undefined;
	useRowsOf(sessionIndex());
	const session = currentSession();
	document.title = `${session ? `${printable(titleOf(session)).slice(0, 60)} · ` : ""}Secateur replay`;
	back.hidden = isAlone() || !session;
	for (const input of header.querySelectorAll("input")) input.checked = input.value === currentPreset();
	const parts = session ? sessionPage(session, currentPreset()) : totalPage(currentPreset());
	main.replaceChildren(...parts.filter((part) => part instanceof Node));
}

function totalPage(preset: Preset): Child[] {
	const { sessions, overview, skipped } = data;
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
		sessionList(sessions, preset, goToSession),
		billSplit(total, preset, mark()),
	];
}

function sessionPage(session: PageSession, preset: Preset): Child[] {
	const top = heading(titleOf(session), [...(session.title === undefined ? [] : [session.name]), ...session.facts]);
	if (session.requests === 0) return [top, ...sessionNotices(session, preset)];
	const { detail } = session;
	const zoom = zooms.get(sessionIndex()) ?? new Zoom();
	zooms.set(sessionIndex(), zoom);
	view = detail && { detail, preset, place, zoom, remember, showRequest, showMiss, signal: drawn.signal };
	const mark = () => session.isFarOff && badge("far off", "caution");
	return [
		top,
		tiles(session, preset, marksOf(session)),
		isAlone() && adviceNotice(data.overview.advice),
		...sessionNotices(session, preset),
		isAlone() && skippedNotice(data.skipped),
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

/** Draws only what differs there, so that the rows which the reader has opened stay open. */
function moveTo(next: Place): void {
	const before = { ...place };
	Object.assign(place, next);
	document.querySelector("dialog")?.close();
	if (!view || place.session !== before.session || place.preset !== before.preset) {
		draw();
		return;
	}
	if (place.request !== before.request) document.getElementById("inspector")?.replaceWith(inspector(view));
	if (place.miss === undefined) return;
	const row = main.querySelector<HTMLDetailsElement>(`#miss-${place.miss}`);
	if (row) row.open = true;
	else document.getElementById("misses")?.replaceWith(missList(view));
}

/** A move that Back undoes. */
function stepTo(change: Place): void {
	writePlace({ ...place, ...change }, "step");
	moveTo(change);
}

/** Goes to another part of the same session. */
function jump(change: Place, id: string): void {
	stepTo(change);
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

function goToSession(session: number): void {
	listSpot = currentSpot();
	stepTo({ session, request: undefined, miss: undefined });
	scrollTo(0, 0);
	main.querySelector("h1")?.focus();
}

function goToList(): void {
	const { session } = place;
	stepTo({ session: undefined, request: undefined, miss: undefined });
	if (listSpot) returnTo(listSpot);
	document.getElementById(`session-${session}`)?.focus();
}

/** Makes a change to all the figures, and leaves the reader where they are. */
function redraw(change?: () => void): void {
	// Each preset and model has its own first batch. A reader who is looking at a request stays on that one.
	const inspectorTop = document.getElementById("inspector")?.getBoundingClientRect().top ?? innerHeight;
	if (view && inspectorTop < innerHeight) remember({ request: inspectedRequest(view) });
	const spot = currentSpot();
	change?.();
	draw();
	returnTo(spot);
}

function presetSwitch(): HTMLElement {
	const choice = (value: Preset) => {
		const input = Object.assign(element("input"), { type: "radio", name: "preset", value, autocomplete: "off" });
		input.onchange = () => redraw(() => remember({ preset: value }));
		return element("label", "", input, value);
	};
	return Object.assign(element("div", "switch", ...PRESETS.map(choice)), { role: "radiogroup", ariaLabel: "Preset" });
}

const back = button("‹ All sessions", goToList, "link");
const name = element("b", "", "Secateur", element("span", "", " replay"));
header.append(element("div", "", back, name, !data.preset && presetSwitch()));
document.body.append(header, main);
window.onpopstate = () => {
	const { place: next, spot } = arrive(place.preset);
	moveTo(next);
	// The browser first restores the scrolling by itself, in pixels.
	if (spot) requestAnimationFrame(() => returnTo(spot));
	else if (document.activeElement === document.body) main.querySelector("h1")?.focus({ preventScroll: true });
};
// A page that frames the report can hand it a new report of the same sessions, such as one at other prices.
window.onmessage = ({ source, data: message }) => {
	if (source !== parent || typeof message?.report !== "string") return;
	redraw(() => {
		data = dataIn(new DOMParser().parseFromString(message.report, "text/html"));
	});
};
// A canvas does not follow the style sheet by itself.
matchMedia("(prefers-color-scheme: dark)").onchange = () => redraw();
draw();
scrollToLinked(place);
