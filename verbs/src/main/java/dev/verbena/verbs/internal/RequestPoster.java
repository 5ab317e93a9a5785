package dev.verbena.verbs.internal;

import dev.verbena.verbs.VerbsException;

/// Gives a batch's requests to a queue. Belongs to one thread at a time.
public interface RequestPoster {
    /// The most requests of a batch.
    int CAPACITY = 32;

    /// Posts requests until the queue is full, and returns the index of the first that it did not post.
    ///
    /// @throws VerbsException from [#refusal]
    int post(Request[] requests, int from, int to);

    /// Does beforehand what every post of a request has in common. The request is the poster's to keep.
    default PreparedPoster prepare(Request request) {
        Request[] alone = {request};
        return token -> {
            request.token = token;
            try {
                return post(alone, 0, 1) == 1;
            } catch (VerbsException e) {
                throw PreparedPoster.refusal(e.errno());
            }
        };
    }

    static VerbsException refusal(int status, int accepted) {
        return Calls.failure(
                "posting",
                status,
                "; the batch's first " + accepted
                        + " requests were posted and the rest dropped, so check the queue pair's state and the next one's length");
    }
}
