//! The C tensors of one operation, and on a GPU their copies there.

use std::collections::LinkedList;
use std::os::raw::c_void;
use std::{mem, ptr};

use crate::array::{Array, Element, Untyped, View};
use crate::context::Context;
use crate::error::{check, Result};
use crate::sys;

/// A C tensor and the arrays that it points to.
struct Described<'a> {
    source: Untyped<'a>,
    tensor: sys::foveal_tensor,
}

/// A result that an operation has yet to write. It must outlive that operation.
pub(crate) struct Output<T> {
    array: Array<T>,
    pub tensor: sys::Tensor,
}

/// Every tensor that this hands out is valid, with its elements, until it is dropped.
pub(crate) struct Call<'a> {
    context: &'a mut Context,
    // A list, because its entries never move.
    tensors: LinkedList<Described<'a>>,
    device_memory: Vec<*mut c_void>,
}

impl<'a> Call<'a> {
    pub fn new(context: &'a mut Context) -> Self {
        Self { context, tensors: LinkedList::new(), device_memory: Vec::new() }
    }

    pub fn context(&self) -> *mut sys::foveal_context {
        self.context.raw
    }

    pub fn input(&mut self, source: Untyped<'a>) -> Result<sys::Tensor> {
        if !self.context.copies {
            return Ok(self.describe(source, source.data as *mut c_void));
        }
        let copy = self.allocate(source.bytes)?;
        // SAFETY: both hold that many bytes.
        check(unsafe {
            sys::foveal_copy_to_device(self.context(), copy, source.data, source.bytes)
        })?;
        Ok(self.describe(source, copy))
    }

    pub fn optional_input(&mut self, view: Option<View<'a, f32>>) -> Result<sys::Tensor> {
        view.map_or(Ok(ptr::null()), |view| self.input(view.untyped))
    }

    /// Allocates the shape that a `_query` function gives. The operation checks that T is its type.
    pub fn output<T: Element>(
        &mut self,
        query: impl FnOnce(*mut sys::foveal_spec) -> i32,
    ) -> Result<Output<T>> {
        // SAFETY: a spec is all integers.
        let mut spec = unsafe { mem::zeroed() };
        check(query(&mut spec))?;
        let mut array = Array::zeros(&spec)?;
        let source = array.view().untyped.without_elements();
        let data = match self.context.copies {
            true => self.allocate(mem::size_of_val(array.as_slice()))?,
            false => array.as_mut_ptr(),
        };
        Ok(Output { array, tensor: self.describe(source, data) })
    }

    /// The result, once the operation has succeeded.
    pub fn finish<T: Element>(&self, output: Output<T>) -> Result<Array<T>> {
        let Output { mut array, tensor } = output;
        if self.context.copies {
            let bytes = mem::size_of_val(array.as_slice());
            // SAFETY: both hold that many bytes, and the operation wrote values of T.
            check(unsafe {
                sys::foveal_copy_to_host(self.context(), array.as_mut_ptr(), (*tensor).data, bytes)
            })?;
        }
        Ok(array)
    }

    fn allocate(&mut self, bytes: usize) -> Result<*mut c_void> {
        let mut memory = ptr::null_mut();
        // SAFETY: the context is alive and ours alone.
        check(unsafe { sys::foveal_allocate(self.context(), bytes, &mut memory) })?;
        self.device_memory.push(memory);
        Ok(memory)
    }

    fn describe(&mut self, source: Untyped<'a>, data: *mut c_void) -> sys::Tensor {
        let tensor = sys::foveal_tensor {
            data,
            device: self.context.device,
            ndim: source.rank as i32,
            dtype: sys::foveal_dtype { code: source.code, bits: source.bits, lanes: 1 },
            shape: ptr::null(),
            strides: ptr::null(),
            byte_offset: 0,
        };
        self.tensors.push_back(Described { source, tensor });
        let Described { source, tensor } = self.tensors.back_mut().expect("it was just added");
        tensor.shape = source.shape.as_ptr();
        tensor.strides = source.strides.as_ref().map_or(ptr::null(), |strides| strides.as_ptr());
        tensor
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        for &memory in &self.device_memory {
            // SAFETY: this context allocated it, and freeing waits for the work that uses it.
            unsafe { sys::foveal_free(self.context.raw, memory) };
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Context, LabelOptions, View};

    /// The path that a GPU takes, on a machine without one.
    #[test]
    fn copying_tensors_changes_no_result() {
        let mut copying = Context::cpu().unwrap();
        copying.copies = true;
        let pixels = [1u16, 0, 5, 9, 2, 0, 0];
        let image = View::strided(&pixels, &[2, 3], &[4, 1]).unwrap();
        let options = LabelOptions::default();
        let (found, intensities) = copying.label_with_intensity(image, image, &options).unwrap();
        assert_eq!(found.labels.as_slice(), [1, 0, 2, 1, 0, 0]);
        assert_eq!(intensities.mean.as_slice(), [1.5, 5.0]);
        let empty = View::<u8>::new(&[], &[0, 3]).unwrap();
        assert_eq!(copying.label(empty, &options).unwrap().count.as_slice(), [0]);
    }
}
