import { onDrop } from "./drops.ts";
import { type Chosen, copy, droppedFiles, pickedFiles } from "./files.ts";
import { ReportFrame } from "./frame.ts";
import type { Answer, Job } from "./worker.ts";

const AS_RECORDED = "as recorded";

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const model = byId<HTMLInputElement>("model");
const progress = byId<HTMLProgressElement>("progress");
const report = new ReportFrame(byId("report"));

/** What the report on the page was made from. */
let shown: Job | undefined;
/** What a change of model replays: the user's latest choice, unless it was refused or is still being read. */
let wanted: Job["input"] | undefined;
/** Stops the work that is under way. */
let work = new AbortController();

/** Stops any earlier work, gets the input, and replays it. */
async function start(getInput: (signal: AbortSignal) => Promise<Job["input"]>): Promise<void> {
	work.abort();
	work = new AbortController();
	const { signal } = work;
	wanted = undefined;
	showWork("Looking for sessions");
	const input = await getInput(signal);
	if (signal.aborted) return;
	wanted = input;
	replay({ input, model: setModel(model.value) }, signal);
}

function openFiles(chosen: Chosen[] | Promise<Chosen[]>): void {
	start(async (signal) => copy(await chosen, signal, (path) => showWork(`Reading ${path}`)));
}

function replay(job: Job, signal: AbortSignal): void {
	// A new worker for each replay can be stopped at any moment, and gives its memory back.
	const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
	signal.onabort = () => worker.terminate();
	worker.onerror = () => giveUp("The worker could not run");
	worker.onmessage = ({ data }: MessageEvent<Answer>) => {
		if (signal.aborted) return;
		if ("working" in data) return showWork(data.working, data.progress);
		if ("problem" in data) return data.isAboutModel ? waitForModel(data.problem, job) : giveUp(data.problem);
		if (job.input === shown?.input) report.update(data.html);
		else report.show(data.html);
		shown = job;
		finish();
	};
	showWork(`Replaying ${nameOf(job.input)}`);
	worker.postMessage(job);
}

function nameOf(input: Job["input"]): string {
	if (input === "sample") return "the sample";
	const [only, ...others] = input.files;
	return only && others.length === 0 ? only.path : `${input.files.length} files`;
}

function waitForModel(problem: string, { input }: Job): void {
	const isNew = input !== shown?.input;
	finish(isNew ? `${problem}. Correct or clear the model to replay ${nameOf(input)}` : problem);
	model.ariaInvalid = "true";
	if (isNew) model.focus();
}

function giveUp(problem?: string): void {
	wanted = shown?.input;
	finish(problem);
}

function showWork(label: string, share?: number): void {
	byId("working").hidden = false;
	byId("report").inert = true;
	model.ariaInvalid = null;
	byId("problem").hidden = true;
	byId("label").textContent = label;
	if (share === undefined) progress.removeAttribute("value");
	else progress.value = share;
}

function finish(problem?: string): void {
	work.abort();
	byId("working").hidden = true;
	byId("report").inert = false;
	byId("problem").hidden = problem === undefined;
	byId("problem").textContent = `${problem}.${shown ? " The report below is the earlier one." : ""}`;
}

/** Tidies the box, and gives what it then holds. */
function setModel(text: string): string {
	model.value = text.trim().toLowerCase() === AS_RECORDED ? "" : text.trim();
	byId("as-recorded").hidden = model.value === "";
	return model.value;
}

function reprice(text: string): void {
	setModel(text);
	const input = wanted;
	if (input) start(async () => input);
}

for (const kind of ["file", "folder"]) {
	const picker = byId<HTMLInputElement>(kind);
	byId(`open-${kind}`).onclick = () => picker.click();
	picker.onchange = () => {
		openFiles(pickedFiles(Array.from(picker.files ?? [])));
		// So that choosing the same file again, after it has grown, is a change.
		picker.value = "";
	};
}
byId("sample").onclick = () => start(async () => "sample");
byId("cancel").onclick = () => {
	giveUp();
	if (shown) setModel(shown.model);
	byId("open-file").focus();
};
byId("as-recorded").onclick = () => {
	// The button is about to go.
	model.focus();
	reprice("");
};
model.onchange = () => reprice(model.value);
onDrop((dropped) => openFiles(droppedFiles(dropped)));
