import * as full from "stridelab";
import "stridelab/element";
import * as kernels from "stridelab/kernels";
import { use } from "./use.js";

console.log(await use(full, kernels));
