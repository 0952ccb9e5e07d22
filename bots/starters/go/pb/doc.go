// Package pb holds the messages of the files in proto/. Generate them with: go run ./tools/build
package pb
