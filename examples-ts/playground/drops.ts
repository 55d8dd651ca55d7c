// Takes files that are dropped anywhere on the page, the report's frame included.

const { classList } = document.body;
const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes("Files") === true;

/** For the frame. A drag over it reaches only the frame, which cannot read a folder. So it tells the page. */
export const FRAME_SCRIPT = `<script>ondragenter = ondragover = (event) => {
	if (!event.dataTransfer.types.includes("Files")) return;
	event.preventDefault();
	event.dataTransfer.dropEffect = "none";
	parent.postMessage({ isDragging: true }, "*");
}</script>`;

/** Until the drag ends, the pointer passes through the frame. */
export function letDragPass(): void {
	classList.add("dragging");
}

export function onDrop(take: (dropped: DataTransfer) => void): void {
	document.ondragover = (event) => {
		if (!hasFiles(event)) return;
		event.preventDefault();
		classList.add("dragging", "dropping");
	};
	document.ondragleave = () => classList.remove("dropping");
	document.ondrop = (event) => {
		classList.remove("dragging", "dropping");
		if (!event.dataTransfer || !hasFiles(event)) return;
		event.preventDefault();
		take(event.dataTransfer);
	};
	// No event says that a drag has ended elsewhere. But these come only while there is none.
	for (const type of ["pointerover", "pointermove", "wheel"]) {
		addEventListener(type, () => classList.remove("dragging", "dropping"));
	}
}
