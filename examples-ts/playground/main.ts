import { type Chosen, copy, droppedFiles, pickedFiles } from "./files.ts";
import { ReportFrame } from "./frame.ts";
import type { Answer, Job } from "./worker.ts";

const AS_RECORDED = "as recorded";

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const model = byId<HTMLInputElement>("model");
const progress = byId<HTMLProgressElement>("progress");
const report = new ReportFrame(byId("report"), () => document.body.classList.add("dragging"));

/** What the report on the page was made from. */
let shown: Job | undefined;
/** Stops the work that is under way. */
let work = new AbortController();

/** Stops any earlier work, gets the input, and replays it. */
async function start(getInput: (signal: AbortSignal) => Promise<Job["input"]>): Promise<void> {
	work.abort();
	work = new AbortController();
	const { signal } = work;
	showWork("Looking for sessions");
	const input = await getInput(signal);
	if (!signal.aborted) replay({ input, model: model.value }, signal);
}

function openFiles(chosen: Chosen[] | Promise<Chosen[]>): void {
	start(async (signal) => copy(await chosen, signal, (path) => showWork(`Reading ${path}`)));
}

function replay(job: Job, signal: AbortSignal): void {
	// A new worker for each replay can be stopped at any moment, and gives its memory back.
	const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
	signal.onabort = () => worker.terminate();
	worker.onerror = () => finish("The worker could not run");
	worker.onmessage = ({ data }: MessageEvent<Answer>) => {
		if (signal.aborted) return;
		if ("working" in data) return showWork(data.working, data.progress);
		if ("problem" in data) return finish(data.problem);
		report.show(data.html, job.input === shown?.input);
		shown = job;
		finish();
	};
	showWork(`Replaying ${job.input === "sample" ? "the sample" : (job.input.files[0]?.path ?? "")}`);
	worker.postMessage(job);
}

function showWork(label: string, share?: number): void {
	byId("working").hidden = false;
	byId("report").inert = byId("pricing").inert = true;
	byId("problem").hidden = true;
	byId("label").textContent = label;
	if (share === undefined) progress.removeAttribute("value");
	else progress.value = share;
}

function finish(problem?: string): void {
	work.abort();
	byId("working").hidden = true;
	byId("report").inert = byId("pricing").inert = false;
	byId("problem").hidden = problem === undefined;
	byId("problem").textContent = `${problem}.${report.isShowing ? " The report below is the earlier one." : ""}`;
}

function setModel(text: string): void {
	model.value = text.toLowerCase() === AS_RECORDED ? "" : text;
	byId("as-recorded").hidden = model.value === "";
}

function reprice(text: string): void {
	setModel(text.trim());
	const input = shown?.input;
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
	finish();
	if (shown) setModel(shown.model);
};
byId("as-recorded").onclick = () => reprice("");
model.onchange = () => reprice(model.value);

document.ondragover = (event) => {
	event.preventDefault();
	document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
	event.preventDefault();
	document.body.classList.remove("dragging");
	if (event.dataTransfer?.types.includes("Files")) openFiles(droppedFiles(event.dataTransfer));
};
