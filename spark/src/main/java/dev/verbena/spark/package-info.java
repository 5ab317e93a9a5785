/// A Spark plug-in that fetches shuffle blocks by one-sided reads. [dev.verbena.spark.VerbenaPlugin] is all of its API.
package dev.verbena.spark;
