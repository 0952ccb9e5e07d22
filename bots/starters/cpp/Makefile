CXXFLAGS ?= -O2 -Wall
LIBRARIES := grpc++ protobuf
COMPILE = $(CXX) -std=c++17 -Ibuild/pb $(shell pkg-config --cflags $(LIBRARIES))

PROTOS := $(shell find proto -name '*.proto')
GENERATED := $(PROTOS:proto/%.proto=build/pb/%.pb.o) build/pb/copsarena/v1/referee.grpc.pb.o
OBJECTS := $(patsubst src/%.cc,build/%.o,$(wildcard src/*.cc))

build/bot: $(OBJECTS) $(GENERATED)
	$(CXX) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs $(LIBRARIES))

build/%.o: src/%.cc $(wildcard src/*.h) build/pb/generated
	$(COMPILE) $(CXXFLAGS) -c -o $@ $<

# Lightly optimised, which shortens the first build.
$(GENERATED): %.o: build/pb/generated
	$(COMPILE) -O1 -c -o $@ $*.cc

build/pb/generated: $(PROTOS)
	@pkg-config --exists $(LIBRARIES) && command -v grpc_cpp_plugin > /dev/null || { \
	  echo "gRPC for C++ is missing. On Debian: apt install pkg-config libgrpc++-dev" \
	    "libprotobuf-dev protobuf-compiler protobuf-compiler-grpc" >&2; exit 1; }
	mkdir -p build/pb
	protoc -Iproto --cpp_out=build/pb $(PROTOS)
	protoc -Iproto --grpc_out=build/pb --plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" \
	  proto/copsarena/v1/referee.proto
	touch $@
