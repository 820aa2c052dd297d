# An R child's main loop. gapbench_wire.py describes the messages.

receive <- function(pipe) {
  size <- readBin(pipe, "integer", endian = "little")
  if (length(size) == 0) return(NULL)
  header <- jsonlite::parse_json(rawToChar(readBin(pipe, "raw", size)))
  message <- lapply(header$values, unlist)
  for (entry in header$arrays) {
    shape <- unlist(entry$shape)
    content <- readBin(pipe, entry$type, prod(shape), endian = "little")
    if (length(shape) > 1) dim(content) <- shape
    message[[entry$name]] <- content
  }
  message
}

# A single number or string travels as a value; use as.array() to send an array of length one.
send <- function(pipe, message) {
  is_array <- vapply(message, function(value) is.array(value) || length(value) != 1, TRUE)
  arrays <- lapply(message[is_array], as.array)
  entries <- lapply(names(arrays), function(name) {
    list(name = name, type = typeof(arrays[[name]]), shape = I(dim(arrays[[name]])))
  })
  header <- list(values = message[!is_array], arrays = entries)
  text <- charToRaw(jsonlite::toJSON(header, auto_unbox = TRUE, digits = I(17)))
  writeBin(length(text), pipe, endian = "little")
  writeBin(text, pipe)
  for (content in arrays) writeBin(as.vector(content), pipe, endian = "little")
  flush(pipe)
}

# Evaluate `call`, giving its value and its seconds. The garbage of earlier messages is not billed.
timed <- function(call) {
  gc(full = FALSE)
  began <- as.double(Sys.time())
  value <- call
  list(value = value, seconds = as.double(Sys.time()) - began)
}

# Reply to each request with answer(X, request) until gapbench closes the pipe.
serve <- function(answer) {
  paths <- tail(commandArgs(), 2)
  requests <- file(paths[1], "rb", raw = TRUE)
  replies <- file(paths[2], "wb", raw = TRUE)
  X <- NULL
  while (!is.null(request <- receive(requests))) {
    if ("X" %in% names(request)) X <- request$X
    if ("X_indptr" %in% names(request)) {
      X <- Matrix::sparseMatrix(
        i = request$X_indices, p = request$X_indptr, x = request$X_data,
        dims = request$X_shape, index1 = FALSE
      )
    }
    send(replies, tryCatch(answer(X, request), error = function(e) list(error = conditionMessage(e))))
  }
}
