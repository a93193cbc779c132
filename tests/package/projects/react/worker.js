import * as full from "stridelab";
import * as kernels from "stridelab/kernels";
import { use } from "./use.js";

use(full, kernels).then(postMessage);
