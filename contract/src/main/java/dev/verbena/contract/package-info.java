/// The transport API's rules, as tests that every transport runs. They are all under `src/test`.
package dev.verbena.contract;
