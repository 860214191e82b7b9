import { SCREENS } from "../../play/widgets.js";
import { Arena } from "./arena.js";
import "./tiles.js";

SCREENS.set("board", Arena);
