import { createAgent } from "./agent.ts";
import { showChat } from "./chat.ts";
import { showRequest } from "./sent.ts";

const agent = createAgent((sent, report) => showRequest(sent, report, agent.state.messages));
showChat(agent);
