#include "gpu.h"

#include <dlfcn.h>
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace binding {
namespace {

// From cuda.h, which the extension is built without.
constexpr int kNotReady = 600, kCaptureActive = 1, kRelaxedMode = 2;
constexpr unsigned kDisableTiming = 2, kNoDestructorSync = 1;
constexpr uintptr_t kLegacyStream = 1;

// CUDA_MEMCPY2D.
struct PitchedCopy {
  struct Place {
    Place(const void* address, size_t pitch) : device(address), pitch(pitch) {}
    size_t x = 0, y = 0;
    int memory_type = 4;  // Unified.
    const void *host = nullptr, *device, *array = nullptr;
    size_t pitch;
  } source, target;
  size_t bytes, count;
};

template <typename... Parameters>
class DriverFunction {
 public:
  explicit DriverFunction(const char* name) : name_(name) {
    void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library != nullptr) function_ = reinterpret_cast<decltype(function_)>(dlsym(library, name));
    if (function_ == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  }

  int attempt(Parameters... arguments) const { return function_(arguments...); }

  void operator()(Parameters... arguments) const {
    if (const int result = function_(arguments...)) {
      throw std::runtime_error(std::string(name_) + " gave CUDA error " + std::to_string(result));
    }
  }

 private:
  const char* name_;
  int (*function_)(Parameters...) = nullptr;
};

struct Driver {
  DriverFunction<int*, int> get_device{"cuDeviceGet"};
  DriverFunction<void**, int> retain_context{"cuDevicePrimaryCtxRetain"};
  DriverFunction<void*> push_context{"cuCtxPushCurrent_v2"};
  DriverFunction<void**> pop_context{"cuCtxPopCurrent_v2"};
  DriverFunction<int*> exchange_mode{"cuThreadExchangeStreamCaptureMode"};
  DriverFunction<void*, int*, uint64_t*, void**, void*, void*> get_capture{
      "cuStreamGetCaptureInfo_v2"};
  DriverFunction<void*, const void*, size_t, void*> copy{"cuMemcpyDtoDAsync_v2"};
  DriverFunction<const PitchedCopy*, void*> copy_pitched{"cuMemcpy2DAsync_v2"};
  DriverFunction<void**, unsigned> create_event{"cuEventCreate"};
  DriverFunction<void*, void*> record_event{"cuEventRecord"};
  DriverFunction<void*> query_event{"cuEventQuery"};
  DriverFunction<void*> destroy_event{"cuEventDestroy_v2"};
  DriverFunction<void**, void*, void (*)(void*), unsigned, unsigned> create_object{
      "cuUserObjectCreate"};
  DriverFunction<void*, unsigned> release_object{"cuUserObjectRelease"};
  DriverFunction<void*, void*, unsigned, unsigned> retain_object{"cuGraphRetainUserObject"};
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

// A failure shows in the next call of the driver.
class Entered {
 public:
  explicit Entered(void* context) : is_inside_(driver().push_context.attempt(context) == 0) {}
  ~Entered() {  // NOLINT(bugprone-exception-escape): the constructor has loaded the driver.
    void* previous = nullptr;
    if (is_inside_) driver().pop_context.attempt(&previous);
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

 private:
  bool is_inside_;
};

struct Hold {
  PyObject* objects;
  void* context;
  void* event;  // Null once the objects may go.
};

// Lets go of objects on a thread of its own, because that can wait for the GPU, and should not need
// a later call. It polls, since a callback in a stream would stall the work behind it.
class Keeper {
 public:
  // Needs the GIL the first time. Never destroyed: graphs can outlive static objects.
  static Keeper& get() {
    static Keeper* keeper = nullptr;
    if (keeper == nullptr) {
      keeper = new Keeper;
      nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { keeper->stop(); }));
    }
    return *keeper;
  }

  void add(const Hold& hold) {
    const std::scoped_lock lock(mutex_);
    added_.push_back(hold);
    changed_.notify_one();
  }

 private:
  Keeper() {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    thread_ = std::thread([this] { run(); });
  }

  // What is still held stays so: no thread may enter a Python that is ending.
  void stop() {
    if (getpid() != process_) return;  // The child of a fork has no such thread.
    const WithoutGil released;
    {
      const std::scoped_lock lock(mutex_);
      is_stopped_ = true;
      changed_.notify_one();
    }
    thread_.join();
  }

  void run() {
    const RelaxedCapture relaxed;
    std::list<Hold> holds;
    for (;;) {
      {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return is_stopped_ || !added_.empty() || !holds.empty(); });
        if (is_stopped_) return;
        holds.splice(holds.end(), added_);
      }
      release_finished(holds);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  static void release_finished(std::list<Hold>& holds) {
    std::list<Hold> finished;
    for (auto next = holds.begin(); next != holds.end();) {
      const auto hold = next++;
      if (hold->event != nullptr) {
        const Entered entered(hold->context);
        if (driver().query_event.attempt(hold->event) == kNotReady) continue;
        driver().destroy_event.attempt(hold->event);
      }
      finished.splice(finished.end(), holds, hold);
    }
    if (finished.empty()) return;
    const WithGil gil;
    for (const Hold& hold : finished) Py_DECREF(hold.objects);
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Hold> added_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace

Gpu::Gpu(int ordinal) {
  int device = 0;
  driver().get_device(&device, ordinal);
  driver().retain_context(&context_, device);
}

Capture Gpu::capture_of(void* stream) const {
  if (reinterpret_cast<uintptr_t>(stream) <= kLegacyStream) return {};  // It cannot be captured.
  const WithoutGil released;  // The driver may be locked by a thread that waits for the GPU.
  const Entered entered(context_);
  int status = 0;
  Capture capture;
  driver().get_capture.attempt(stream, &status, &capture.id, &capture.graph, nullptr, nullptr);
  return status == kCaptureActive ? capture : Capture{};
}

// After a failure the objects stay for good, since the work may still run.
void Gpu::hold(nb::object objects, void* stream) const {
  PyObject* held = objects.release().ptr();
  Keeper& keeper = Keeper::get();
  const WithoutGil released;
  const Entered entered(context_);
  if (void* graph = capture_of(stream).graph) {
    const auto on_end = [](void* owned) {
      Keeper::get().add({static_cast<PyObject*>(owned), nullptr, nullptr});
    };
    void* owner = nullptr;
    driver().create_object(&owner, held, on_end, 1, kNoDestructorSync);
    driver().retain_object(graph, owner, 1, 0);
    driver().release_object(owner, 1);
    return;
  }
  void* event = nullptr;
  driver().create_event(&event, kDisableTiming);
  driver().record_event(event, stream);
  keeper.add({held, context_, event});
}

void Gpu::gather(const std::vector<Runs>& all, void* stream) const {
  const WithoutGil released;
  const Entered entered(context_);
  for (const auto& [target, source, count, bytes, pitch] : all) {
    const PitchedCopy copy{{source, pitch}, {target, bytes}, bytes, count};
    count == 1 ? driver().copy(target, source, bytes, stream)
               : driver().copy_pitched(&copy, stream);
  }
}

RelaxedCapture::RelaxedCapture() : mode_(kRelaxedMode) { driver().exchange_mode.attempt(&mode_); }
// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the driver.
RelaxedCapture::~RelaxedCapture() { driver().exchange_mode.attempt(&mode_); }

}  // namespace binding
